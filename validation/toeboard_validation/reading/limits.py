from toeboard_core.reading.limits import LIMITS
FILE_BYTES = LIMITS.file_bytes
check_limit = LIMITS.check
check_shape = LIMITS.check_shape
