$schema: https://json-schema.org/draft/2020-12/schema
description: The settings of one wzgrid study.
type: object
additionalProperties: false
properties:
  study:
    description: >-
      The study's name, and its folder under results/: a letter, then up to 63 letters,
      digits, _ or -.
    default: paper
    type: string
    pattern: '^(?!emulators$)[A-Za-z][A-Za-z0-9_-]{0,63}\Z'
  seed:
    description: The seed of every random number.
    default: 1
    type: integer
    minimum: 0
  models:
    description: Built-in models or those of dark_energy, each with extensions such as +mnu if wanted. LCDM is always added.
    default: [LCDM, wCDM, tCDM, 1CDM, 2CDM, 3CDM]
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: string}
  dark_energy:
    description: The user's own dark energy models, by name.
    default: {}
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/dark_energy"}
  always:
    description: The data sets in every combination.
    default: [planck2015]
    type: array
    items: {type: string}
  optional:
    description: >-
      Every subset of these is added. An entry may be a list of alternatives, and each may join
      several data sets with +.
    default: [lya_cross, lya_auto, bao_dr11, jla]
    type: array
    items: {type: [string, array], minItems: 1, items: {type: string}}
  priors:
    description: Uniform priors, as [low, high].
    default: {}
    type: object
    additionalProperties: false
    properties:
      w: {description: "wCDM's w, and every node's and bin's.", default: [-2, -0.01], $ref: "#/$defs/w_range"}
      z:
        description: Internal nodes lie in this range; the last node is at its top.
        default: [0.01, 3]
        $ref: "#/$defs/pair"
        items: {minimum: 0, maximum: 10}
      w0: {description: w today in CPL and the other built-in forms., default: [-3, 1], $ref: "#/$defs/w_range"}
      wa:
        description: Their slope, restricted to w < 0 in the far past.
        default: [-3, 2]
        $ref: "#/$defs/pair"
        items: {minimum: -10, maximum: 10}
      ombh2:
        description: The baryon density.
        default: [0.019, 0.025]
        $ref: "#/$defs/pair"
        items: {minimum: 0.005, maximum: 0.1}
      omch2:
        description: The dark matter density.
        default: [0.095, 0.145]
        $ref: "#/$defs/pair"
        items: {minimum: 0.001, maximum: 0.99}
      theta:
        description: 100 theta_MC.
        default: [1.03, 1.05]
        $ref: "#/$defs/pair"
        items: {minimum: 0.5, maximum: 10}
      tau:
        description: The optical depth.
        default: [0.01, 0.4]
        $ref: "#/$defs/pair"
        items: {minimum: 0.01, maximum: 0.8}
      ns:
        description: The spectral index.
        default: [0.885, 1.04]
        $ref: "#/$defs/pair"
        items: {minimum: 0.5, maximum: 1.5}
      logA:
        description: ln(1e10 A_s).
        default: [2.5, 3.7]
        $ref: "#/$defs/pair"
        items: {minimum: 1, maximum: 5}
      y_cal:
        description: Bounds on Planck's calibration, whose prior is 1 +- 0.0025.
        default: [0.9, 1.1]
        $ref: "#/$defs/positive_pair"
      H0:
        description: Sampled without the CMB; with it, a restriction of the prior.
        default: [20, 100]
        $ref: "#/$defs/pair"
        items: {minimum: 10, maximum: 200}
      omegam:
        description: The matter fraction, sampled without the CMB. With it, any other range restricts the prior.
        default: [0.01, 0.99]
        $ref: "#/$defs/pair"
        items: {minimum: 0.001, maximum: 1}
      rdrag:
        description: The sound horizon in Mpc, where it is free. Where it is derived, any other range is refused.
        default: [100, 200]
        $ref: "#/$defs/positive_pair"
  fixed:
    description: Parameters held at a value, in every model that has them.
    default: {}
    type: object
    additionalProperties: {type: number}
  nodes:
    description: Whether nodes are spread and joined linearly in z or in the scale factor a.
    default: z
    enum: [z, a]
  model_prior:
    description: Each model's prior weight in the model averages; 1 where none is given.
    default: {}
    $ref: "#/$defs/model_weights"
  theory:
    description: The fast theory, or exact CAMB, which needs the polychord sampler.
    default: emulator
    enum: [emulator, camb]
  sampler:
    description: Adaptive importance sampling, or PolyChord through cobaya.
    default: importance
    enum: [importance, polychord]
  precision:
    description: The largest error on ln B that the importance sampler may put in a table.
    default: 0.03
    type: number
    minimum: 0.003
    maximum: 0.1
  importance:
    description: The importance sampler.
    default: {}
    type: object
    additionalProperties: false
    properties:
      ess:
        description: The effective sample size that every cell must reach.
        default: 15000
        type: integer
        minimum: 10000
        maximum: 500000
      max_calls:
        description: The likelihood calls after which a cell fails.
        default: 50000000
        type: integer
        minimum: 1
  polychord:
    description: The PolyChord sampler.
    default: {}
    type: object
    additionalProperties: false
    properties:
      nlive:
        description: Live points. The error on ln Z is about 4 over the square root of this.
        default: 400
        type: integer
        minimum: 10
        maximum: 20000
      repeats:
        description: Slice-sampling steps for each new point, per parameter.
        default: 3
        type: integer
        minimum: 2
        maximum: 100
      precision_criterion:
        description: The share of the evidence left in the live points at which a run ends.
        default: 0.001
        type: number
        exclusiveMinimum: 0
        maximum: 0.1
  crosscheck:
    description: The importance sampler against PolyChord, for `snakemake crosscheck`.
    default: {}
    type: object
    additionalProperties: false
    properties:
      cells:
        description: Pairs of model and combination; if empty, every model on the fullest.
        default: []
        type: array
        items: {type: array, minItems: 2, maxItems: 2, items: {type: string}}
  check:
    description: The check against CAMB.
    default: {}
    type: object
    additionalProperties: false
    properties:
      draws:
        description: The fewest posterior draws for each model; more are added as needed.
        default: 4
        type: integer
        minimum: 1
        maximum: 2000
  emulator:
    description: >-
      auto takes the shipped emulator. Anything else is the path of an emulator file.
    default: auto
    type: string
  training:
    description: Training an emulator.
    default: {}
    type: object
    additionalProperties: false
    properties:
      spectra:
        description: The most CAMB spectra added for one model, and those of a new emulator.
        default: 800
        type: integer
        minimum: 40
        maximum: 100000
      base:
        description: Base parameters to train around, as [mean, sd], if not Planck's.
        default: {}
        type: object
        additionalProperties: false
        properties:
          ombh2: &normal {$ref: "#/$defs/positive_pair"}
          omch2: *normal
          theta: *normal
          ns: *normal
          tau: *normal
          amplitude: *normal
  tensions:
    description: >-
      Pairs of data sets, or of combinations, for `snakemake tension`. If empty, the first data
      set against each other one that it meets in the grid.
    default: []
    type: array
    uniqueItems: true
    items: {$ref: "#/$defs/names", minItems: 2, maxItems: 2}
  calibration:
    description: False-alarm rates, for `snakemake calibration`.
    default: {}
    type: object
    additionalProperties: false
    properties:
      combinations:
        description: The combinations to simulate; the fullest if empty.
        default: []
        $ref: "#/$defs/names"
      mocks:
        description: How many LCDM data sets to simulate.
        default: 1000
        type: integer
        minimum: 10
        maximum: 100000
  sensitivity:
    description: The priors that `snakemake sensitivity` tries.
    default: {}
    type: object
    additionalProperties: false
    properties:
      combinations:
        description: The combinations to vary; the fullest if empty.
        default: []
        $ref: "#/$defs/names"
      w_ranges:
        description: Other values of priors.w.
        default: [[-1.5, -0.5], [-3, -0.01]]
        type: array
        uniqueItems: true
        items: {$ref: "#/$defs/w_range"}
      priors:
        description: >-
          Other values of priors.w0, wa or an extension's; each entry is one variation. An
          extension's range is halved if no entry names it.
        default: [{w0: [-2, 0], wa: [-3, 1]}, {w0: [-3, 1], wa: [-3, 2]}]
        type: array
        uniqueItems: true
        items:
          type: object
          minProperties: 1
          additionalProperties: false
          properties:
            w0: {$ref: "#/properties/priors/properties/w0"}
            wa: {$ref: "#/properties/priors/properties/wa"}
      parameters:
        description: >-
          Other ranges for the parameters of a model under dark_energy, as in
          {mine: {w0: [-2, 0]}}. A model that is not named has each of its priors halved.
          They are also doubled, unless one of these ranges is wider.
        default: {}
        type: object
        additionalProperties: {type: object, additionalProperties: {$ref: "#/$defs/pair"}}
      model_priors:
        description: Other values of model_prior, by name, beside the built-in ones.
        default: {}
        type: object
        propertyNames: {$ref: "#/$defs/name"}
        additionalProperties: {$ref: "#/$defs/model_weights"}

$defs:
  name:
    description: A name is a letter, then up to 63 letters, digits, _ or -.
    type: string
    pattern: '^[A-Za-z][A-Za-z0-9_-]{0,63}\Z'
  names: {type: array, uniqueItems: true, items: {type: string}}
  pair: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
  positive_pair: {$ref: "#/$defs/pair", items: {exclusiveMinimum: 0}}
  w_range: {$ref: "#/$defs/pair", items: {minimum: -10, maximum: 2}}
  model_weights: {type: object, additionalProperties: {type: number, minimum: 0}}
  dark_energy:
    type: object
    additionalProperties: false
    properties:
      label:
        description: Its name in figures and tables is one line of up to 60 characters.
        type: string
        pattern: '^[^\x00-\x1f]{1,60}\Z'
      w: {description: A formula for w in z or a., type: [string, number]}
      E2: {description: A formula for H^2 / H0^2 without radiation or curvature., type: [string, number]}
      potential: {description: "A formula for V(phi), up to a factor.", type: [string, number]}
      phi_initial: {description: Where the field starts; 0 by default., type: [string, number]}
      transfer: {description: A formula for what dark energy gives to dark matter., type: [string, number]}
      process:
        description: A Gaussian process on w + 1.
        type: object
        additionalProperties: false
        required: [amplitude, length]
        properties:
          amplitude: {$ref: "#/$defs/number_or_prior"}
          length: {$ref: "#/$defs/number_or_prior"}
      gives: {description: What the function returns; w by default., enum: [w, density, E2]}
      density: {description: "A formula for the density, up to a factor.", type: [string, number]}
      bins:
        description: The redshifts between bins of constant w.
        type: array
        minItems: 1
        maxItems: 30
        items: {type: number, exclusiveMinimum: 0, maximum: 1000}
      function: {description: "A Python function w(z, **parameters), as file.py:name."}
      require: {description: A condition that restricts the prior., type: string}
      parameters:
        type: object
        maxProperties: 24
        propertyNames:
          description: A parameter's name is a letter, then up to 31 letters, digits or _.
          pattern: '^[A-Za-z][A-Za-z0-9_]{0,31}\Z'
        additionalProperties: {$ref: "#/$defs/prior"}
  prior:
    if: {type: object}
    then:
      additionalProperties: false
      properties:
        uniform: {$ref: "#/$defs/pair"}
        normal: {$ref: "#/$defs/pair"}
        latex:
          description: A label is one line of up to 60 characters.
          type: string
          pattern: '^[^\x00-\x1f]{1,60}\Z'
    else: {$ref: "#/$defs/pair"}
  number_or_prior:
    if: {type: number}
    else: {$ref: "#/$defs/prior"}
