tilewright_library(isa USES support)
