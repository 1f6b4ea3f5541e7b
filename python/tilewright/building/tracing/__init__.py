"""What happens between a call in a callgraph and the C++ tracer."""
