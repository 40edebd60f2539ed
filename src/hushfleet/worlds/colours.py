"""The colours of pictures and of image observations: Okabe and Ito's set, which suits colour-blind eyes."""

Colour = tuple[int, int, int]

BLACK: Colour = (0, 0, 0)
GREY: Colour = (110, 110, 110)
PALE: Colour = (205, 205, 205)
WHITE: Colour = (255, 255, 255)
ORANGE: Colour = (230, 159, 0)
SKY: Colour = (86, 180, 233)
GREEN: Colour = (0, 158, 115)
YELLOW: Colour = (240, 228, 66)
BLUE: Colour = (0, 114, 178)
VERMILION: Colour = (213, 94, 0)
PURPLE: Colour = (204, 121, 167)
