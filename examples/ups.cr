// more ups than downs, and no two downs in a row
#import pred
twice = "d" && (#[pred] "d") >= 1
result = (# "u" > # "d") && (# twice == 0)
