#!/bin/sh
# Prints the total of a cart, in cents. Each line of input is a price and a quantity.
total=0
while read -r price quantity; do
  total=$((total + price))
done
echo "$total"
