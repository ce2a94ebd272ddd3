# Turns each line of text into a C string literal.
s/[\\"]/\\&/g
s/.*/"&\\n"/
