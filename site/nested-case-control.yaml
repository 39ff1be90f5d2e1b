# The design of Karvanen (2015), Figure 4.
title: A nested case-control study
description: |
  A cohort is followed up for an outcome, and an inexpensive risk factor is recorded for all of its members. Whenever
  a case occurs, controls are drawn from those still at risk, so each person's chance of selection depends on the
  records of everyone else. An expensive risk factor is then measured for the cases and their controls, unless the
  measurement fails. This is an imaginary study from Karvanen (2015).

variables:
  X: Inexpensive risk factor
  Z: Expensive risk factor
  Y:
    label: Outcome
    description: Whether the disease occurs, and when.

selections:
  m1:
    label: Cohort
    stage: Cohort
    determined: true
    measures: [X, Y]
  m2:
    label: Cases and controls
    description: Controls come from the risk set of each case, and may later become cases themselves.
    stage: Case-control set
    within: m1
    determined: true
    others: [X*, Y*]
  M2:
    label: Measurement available
    stage: Measurement
    within: m2
    measures: [Z]

graph: |
  {X Z} -> Y
  {X* Y*} -> m2

queries:
  P(Y | do(Z)): What is the effect of the expensive risk factor on the outcome?

assumptions:
  - absent: Z -> m2
    justification: The expensive risk factor is not yet known when the controls are drawn.
  - absent: '{Z Y} -> M2'
    justification: Measurements are taken to fail for technical reasons alone.
