"""The colours of every figure: Okabe and Ito's colour-blind-safe palette, and two greys."""

BLUE, ORANGE, GREEN, PURPLE, SKY, AMBER = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
GREY, BLACK = "#8C8C8C", "#222222"
