from tilewright.riallto.metadata import AppMetada

__all__ = ["AppMetada"]
