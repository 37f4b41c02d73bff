#error "for the 950 alone"
