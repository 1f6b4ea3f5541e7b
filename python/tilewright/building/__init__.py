"""Kernels, callgraphs and their compilation."""
