"""Loaded applications, their buffers and their run-time parameters."""
