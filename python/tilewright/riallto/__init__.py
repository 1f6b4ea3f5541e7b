"""Riallto's object model: the nodes, ports and connections of its hand-off."""
