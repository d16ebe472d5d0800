# A part of config.schema.yaml.
properties:
  figures:
    description: What the figures show, and how they look.
    default: {}
    type: object
    additionalProperties: false
    properties:
      combinations:
        description: The combinations drawn in detail; the fullest if empty.
        default: []
        $ref: "#/$defs/names"
      model:
        description: The model of the grids over combinations; if not in the study, the last whose w is free.
        default: 2CDM
        type: string
      overlaid:
        description: >-
          The combinations overlaid in contours_<model>. If empty, all of up to seven, and
          otherwise those drawn in detail and the smallest.
        default: []
        $ref: "#/$defs/names"
        maxItems: 16
      style:
        description: A matplotlib style file, which goes on top of the built-in look.
        default: ""
        type: string
      colours:
        description: Matplotlib colours, in the order of use; those of the style if empty.
        default: []
        type: array
        items: {type: string}
      ranges:
        description: Axis ranges, as [low, high], for z, w, rho, om, q or any parameter.
        default: {}
        type: object
        additionalProperties: {$ref: "#/$defs/pair"}
