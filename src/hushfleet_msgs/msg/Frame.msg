# One frame of the `ros` link: the bytes that a modem would carry.

uint8[<=255] data
