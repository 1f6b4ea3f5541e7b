from tilewright.magic import kernel_magic

__all__ = ["kernel_magic"]
