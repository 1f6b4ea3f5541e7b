from tilewright.display.repr_dict import ReprDict

__all__ = ["ReprDict"]
