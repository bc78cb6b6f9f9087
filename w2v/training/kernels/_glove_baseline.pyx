include "glove.pxi"
