"""Turn the files of other tools into the folder of a family."""
