from npu.utils.xbutil import XBUtil


def nputop() -> None:
    """Shows the loaded applications, and returns at once."""
    XBUtil().apps()
