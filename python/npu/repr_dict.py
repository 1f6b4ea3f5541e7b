from tilewright.repr_dict import ReprDict

__all__ = ["ReprDict"]
