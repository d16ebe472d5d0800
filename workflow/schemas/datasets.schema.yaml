# A part of config.schema.yaml.
properties:
  datasets:
    description: The user's own data sets, by name.
    default: {}
    type: object
    propertyNames: {$ref: "#/$defs/name"}
    additionalProperties: {$ref: "#/$defs/dataset"}

$defs:
  errors: {type: array, minItems: 1, items: {type: number, exclusiveMinimum: 0}}
  dataset:
    type: object
    required: [kind]
    properties:
      kind: {enum: [bao, supernovae, hubble, gaussian, subset, mock, cobaya]}
      label:
        description: A label is one line of up to 60 characters.
        type: string
        pattern: '^[^\x00-\x1f]{1,60}\Z'
      independent: {type: boolean}
    allOf:
      - if: {required: [kind], properties: {kind: {const: bao}}}
        then:
          required: [mean]
          additionalProperties: false
          properties:
            <<: &common {kind: true, label: true, independent: true}
            mean: {type: string}
            covariance: {type: string}
      - if: {required: [kind], properties: {kind: {const: supernovae}}}
        then:
          required: [table]
          additionalProperties: false
          properties:
            <<: *common
            table: {type: string}
            covariance: {type: string}
            z_min: {type: number, minimum: 0}
      - if: {required: [kind], properties: {kind: {const: hubble}}}
        then:
          required: [table]
          additionalProperties: false
          properties:
            <<: *common
            table: {type: string}
            covariance: {type: string}
      - if: {required: [kind], properties: {kind: {const: gaussian}}}
        then:
          required: [parameter, mean, sd]
          additionalProperties: false
          properties:
            <<: *common
            parameter: {enum: [H0, omegam, rdrag, ombh2, omch2, theta, tau, ns, logA]}
            mean: {type: number}
            sd: {type: number, exclusiveMinimum: 0}
      - if: {required: [kind], properties: {kind: {const: subset}}}
        then:
          required: [of, drop]
          additionalProperties: false
          properties:
            <<: *common
            of: {type: string}
            drop:
              type: array
              minItems: 1
              items:
                type: object
                required: [z]
                additionalProperties: false
                properties:
                  z: {type: number}
                  quantity: {enum: [DM_over_rs, DH_over_rs, DV_over_rs, rs_over_DV, H]}
      - if: {required: [kind], properties: {kind: {const: cobaya}}}
        then:
          required: [likelihood]
          additionalProperties: false
          properties:
            <<: *common
            likelihood:
              type: object
              minProperties: 1
              additionalProperties: {type: [object, "null"]}
            params: {type: object}
            prior: {type: object, additionalProperties: {type: string}}
            cmb: {type: boolean}
      - if: {required: [kind], properties: {kind: {const: mock}}}
        then:
          if: {required: [like]}
          then: {propertyNames: {not: {enum: [z, errors]}}}
          else: {required: [z, errors]}
          additionalProperties: false
          properties:
            <<: *common
            like: {type: string}
            error_scale: {type: number, exclusiveMinimum: 0}
            noise_seed: {type: integer, minimum: 0}
            z:
              type: array
              minItems: 1
              maxItems: 1000
              items: {type: number, exclusiveMinimum: 0, maximum: 20}
            errors:
              type: object
              minProperties: 1
              additionalProperties: false
              properties:
                DM_over_rs: &errors {$ref: "#/$defs/errors"}
                DH_over_rs: *errors
                DV_over_rs: *errors
                H: *errors
                mu: *errors
            truth:
              type: object
              additionalProperties: {type: number}
              properties:
                model: {type: string}
                nodes: {type: array, minItems: 2, maxItems: 22, items: {$ref: "#/$defs/pair"}}
