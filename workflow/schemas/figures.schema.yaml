# A part of config.schema.yaml.
properties:
  figures:
    description: What the figures that cannot show every cell show.
    default: {}
    type: object
    additionalProperties: false
    properties:
      combinations:
        description: The combinations drawn in detail; the fullest if empty.
        default: []
        $ref: "#/$defs/names"
      model:
        description: The model of the grids over combinations; if not in the study, the last one.
        default: 2CDM
        type: string
