"""Finds the files that lie beside the calling module, such as its op library."""

import os as _os
import sys as _sys


def _callers_folder() -> str:
    return _os.path.dirname(_os.path.abspath(_sys._getframe(2).f_code.co_filename))


def get_data_files_path() -> str:
    """The folder of the file that calls this."""
    return _callers_folder()


def get_path_to_datafile(path: str) -> str:
    """`path`, taken from the folder of the file that calls this."""
    return _os.path.join(_callers_folder(), path)
