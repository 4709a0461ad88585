from toeboard_core.reading.sources import read_sheet
