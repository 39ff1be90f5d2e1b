# The design of Karvanen (2015), Figure 1(b).
title: Smoking and lung cancer in a random sample
description: |
  Does smoking cause lung cancer? A simple random sample is drawn from the population, and smoking, tar deposits
  and lung cancer are recorded for everyone in it. Something that nobody can measure may make people both smoke and
  fall ill, so smokers cannot simply be compared with non-smokers. The model assumes that smoking acts only by
  leaving tar in the lungs, which is what makes its effect recoverable. This is a teaching example, due to Pearl,
  in the form that Karvanen (2015) gives it.

variables:
  X: Smoking
  Z:
    label: Tar deposits
    description: Tar in the lungs, which is assumed to carry the whole effect of smoking.
  Y: Lung cancer
  U:
    label: Unknown confounder
    description: Any common cause of smoking and lung cancer. It is assumed to have no effect of its own on tar.

selections:
  m1:
    label: Random sample
    description: Each member of the population has the same chance of being drawn, and all who are drawn take part.
    stage: Sample
    determined: true
    measures: [X, Z, Y]

graph: |
  X -> Z -> Y
  U -> {X Y}

queries:
  P(Y | do(X)): What is the effect of smoking on the risk of lung cancer?

assumptions:
  - absent: X -> Y
    justification: The example supposes that smoking harms the lungs only through the tar that it leaves.
  - absent: U -> Z
    justification: The example supposes that the amount of tar follows from smoking alone.
