from tilewright.lib import image_plot

__all__ = ["image_plot"]
