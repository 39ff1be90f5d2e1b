# The design of Karvanen (2015), Figure 1(c), with the frequencies of that paper's Table 1.
title: Smoking and lung cancer, estimated from case-control data
description: |
  Lung cancer status is known for a random sample of 20,000 people, and smoking and tar deposits for 1,000 cases
  and 1,000 controls among them. The frequencies are those of Karvanen (2015, Table 1), who worked them out from
  Pearl's deliberately unrealistic probabilities. They show how the method works, and say nothing about the real
  effect of smoking. For each variable, 1 means present and 0 absent.

variables:
  X: {label: Smoking, values: [0, 1]}
  Z:
    label: Tar deposits
    values: [0, 1]
    description: Tar in the lungs, which is assumed to carry the whole effect of smoking.
  Y: {label: Lung cancer, values: [0, 1]}
  U:
    label: Unknown confounder
    description: Any common cause of smoking and lung cancer. It is assumed to have no effect of its own on tar.

selections:
  m1:
    label: Random sample
    stage: Sample
    determined: true
    measures: [Y]
    n: 20,000
  m2:
    label: Cases and controls
    description: Drawn at random, separately from those with and without recorded lung cancer.
    stage: Case-control set
    within: m1
    determined: true
    measures: [X, Z]
    n: 2,000
    includes: {Cases: 1000, Controls: 1000}

graph: |
  X -> Z -> Y
  U -> {X Y}
  Y* -> m2

queries:
  P(Y | do(X)): What is the effect of smoking on the risk of lung cancer?

assumptions:
  - absent: X -> Y
    justification: The example supposes that smoking harms the lungs only through the tar that it leaves.
  - absent: U -> Z
    justification: The example supposes that the amount of tar follows from smoking alone.
  - absent: '{X Z U} -> m2'
    justification: Cases and controls are drawn on their recorded status alone, before anything else is known of them.

data: {file: smoking.csv, count: n}
