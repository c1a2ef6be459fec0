import shutil
import subprocess
from pathlib import Path

from tests.support.optional import need


def build_library(source, library):
    compiler = need(shutil.which("cc"), f"there is no C compiler to build {source}")
    subprocess.run([compiler, "-shared", "-fPIC", "-o", library, Path(__file__).with_name(source)], check=True)
    return library
