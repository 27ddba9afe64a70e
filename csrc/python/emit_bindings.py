"""Write the C source of the cffi extension, taking its declarations from the headers that Python calls."""

import re
import sys
from pathlib import Path

from cffi import FFI

HEADERS = (
    "include/hsearch.h",
    "compiled/parts.h",
    "frontend/transform.h",
    "scorers/statistics.h",
    "train/training.h",
)

headers = "".join((Path(__file__).parent.parent / name).read_text(encoding="utf-8") for name in HEADERS)
declarations = re.sub(r"#ifdef __cplusplus.*?#endif", "", headers, flags=re.DOTALL)
declarations = re.sub(r"^#.*", "", declarations, flags=re.MULTILINE)

builder = FFI()
builder.cdef(declarations)
builder.cdef('extern "Python" int score_in_python(void *, const float *, int32_t, float *);')
builder.cdef(
    'extern "Python" int score_segments_in_python(void *, const float *, int32_t, int32_t, int32_t, float *);'
)
builder.cdef('extern "Python" bool interrupt_in_python(void); bool interrupt_at_intervals(void *);')
builder.set_source("_hsearch", Path(__file__).with_name("interrupt.h").read_text(encoding="utf-8"))
builder.emit_c_code(sys.argv[1])
