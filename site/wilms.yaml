# Data: the National Wilms Tumor Study, as analysed by Breslow and Chatterjee (1999).
# wilms.csv tabulates the data set nwtco of the R package survival.
title: Wilms tumour histology and relapse in a two-phase study
description: |
  Children with Wilms tumour are more likely to relapse if its histology is unfavourable. The local hospital's reading
  and any relapse are known for all 4,028 children. The central laboratory's more reliable reading is used here only
  for a random subcohort and for every child who relapsed. The data come from the National Wilms Tumor Study (Breslow
  and Chatterjee 1999, *Applied Statistics* 48:457–468), by way of the R package `survival`.

population:
  label: Children in the trials
  measures: [local, relapse]
  n: 4,028

variables:
  central:
    label: Central histology
    symbol: H
    description: The reading of the central laboratory.
    values: [favourable, unfavourable]
  local:
    label: Local histology
    symbol: L
    description: The reading of the hospital that treated the child.
    values: [favourable, unfavourable]
  relapse: {label: Relapse, symbol: Y, values: [no, yes]}

selections:
  m2:
    label: Subcohort and relapses
    stage: Phase two
    determined: true
    measures: [central]
    n: 1,154
    includes: {Random subcohort: 668, Relapsed: 571}
    overlap: 85

graph: |
  central -> {local relapse}
  local <-> relapse
  relapse* -> m2

queries:
  P(relapse | central): What is the risk of relapse with each histology, as the central laboratory reads it?

data: {file: wilms.csv, count: n}
