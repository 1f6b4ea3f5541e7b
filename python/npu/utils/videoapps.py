from npu.lib import applications


def videoapps() -> list[str]:
    """The names of the video applications' classes."""
    return sorted(set(applications.videoapps.__all__) - {"pxtype"})
