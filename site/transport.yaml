# Two conceptual populations, as in Karvanen (2015), Definition 5.
title: Transporting a trial's result to another area
description: |
  A trial in one area found the effect of a treatment in each age group. The area that we care about differs from it
  only in the ages of its people, which a health survey of both areas records.

variables:
  area: {label: Area, values: [source, target], populations: true}
  Z: Age group
  X: Treatment
  Y: Outcome

selections:
  m1: {label: Health survey, stage: Survey, determined: true, measures: [area, Z]}

graph: |
  area -> Z -> {X Y}
  X -> Y
  X <-> Y

external:
  P(Y | do(X), Z, area=source): A randomised trial in the source area

queries:
  P(Y | do(X), area=target): What would the treatment do in the target area?
