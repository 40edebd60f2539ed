# A room of 4 m by 3.5 m with four pillars, as a map saver would write it.
image: lab.png
mode: trinary
resolution: 0.05
origin: [-2.5, -2.25, 0]
negate: 0
occupied_thresh: 0.65
free_thresh: 0.25
