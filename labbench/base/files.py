"""Write a file or a folder whole or not at all. The code is in `families`, since that and `db` write files too."""

from families.writing import remove_abandoned as remove_abandoned
from families.writing import remove_whole as remove_whole
from families.writing import scratch_in as scratch_in
from families.writing import write_whole as write_whole
