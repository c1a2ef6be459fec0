"""Tables as spreadsheets save them: from a file to sheets of cells, and from cells to the values that they mean."""
