from toeboard_core.reading.file import File
def text_encoding(path):
    return File.at(path).encoding()
