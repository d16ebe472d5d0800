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
  column: {description: A name or a position from 1., type: [string, integer], minimum: 1}
  matrix:
    description: A matrix is a file, or a list of rows.
    type: [string, array]
    items: {type: array, items: {type: number}}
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
            <<: &from_files
              <<: &common {kind: true, label: true, independent: true}
              covariance: {description: A matrix for the table's rows., type: string}
              covariance_is:
                description: What that matrix is. Unless said, total; a packed .npz, inverse.
                enum: [total, systematic, inverse]
              sheet:
                description: Which table of a file that has several, by name or by number from 1.
                type: [string, integer]
                minimum: 1
              trust_errors:
                description: Accept errors that the scatter, or the order of the rows, belies.
                type: boolean
            mean: {description: The table., type: string}
            rdrag_fiducial:
              description: In Mpc, for a table of D_M r_fid / r_d and H r_d / r_fid.
              type: number
              minimum: 50
              maximum: 300
            columns:
              type: object
              additionalProperties: false
              properties:
                z: &column {$ref: "#/$defs/column"}
                value: *column
                quantity: *column
                error: *column
                correlation: *column
                DM_over_rs: *column
                DM_over_rs_error: *column
                DH_over_rs: *column
                DH_over_rs_error: *column
                DV_over_rs: *column
                DV_over_rs_error: *column
                DA_over_rs: *column
                DA_over_rs_error: *column
                rs_over_DV: *column
                rs_over_DV_error: *column
                H_rs: *column
                H_rs_error: *column
                F_AP: *column
                F_AP_error: *column
                theta_BAO: *column
                theta_BAO_error: *column
                DL: *column
                DL_error: *column
                DA: *column
                DA_error: *column
                f_sigma8: *column
                f_sigma8_error: *column
      - if: {required: [kind], properties: {kind: {const: supernovae}}}
        then:
          required: [table]
          additionalProperties: false
          properties:
            <<: *from_files
            table: {type: string}
            columns:
              type: object
              additionalProperties: false
              properties: {z: *column, zhel: *column, mu: *column, error: *column}
            scatter:
              description: In magnitudes, added to each error in quadrature.
              type: number
              minimum: 0
              maximum: 10
            z_min:
              description: Rows at or below it are left out. Unless said, 0.01.
              type: number
              minimum: 0
            z_max: &z_max {description: Rows above it are left out., type: number, minimum: 0}
      - if: {required: [kind], properties: {kind: {const: hubble}}}
        then:
          required: [table]
          additionalProperties: false
          properties:
            <<: *from_files
            table: {type: string}
            columns:
              type: object
              additionalProperties: false
              properties: {z: *column, H: *column, error: *column}
      - if: {required: [kind], properties: {kind: {const: gaussian}}}
        then:
          required: [parameter, mean]
          dependentRequired: {correlation: [sd], covariance_is: [covariance]}
          additionalProperties: false
          properties:
            <<: *common
            parameter:
              description: One that every model predicts, or a list of them.
              type: [string, array]
              items: {type: string}
              minItems: 1
              uniqueItems: true
            mean: {type: [number, array], items: {type: number}}
            sd:
              type: [number, array]
              exclusiveMinimum: 0
              items: {type: number, exclusiveMinimum: 0}
            correlation:
              description: A matrix, as a file or a list of rows; or one number for two parameters.
              type: [number, string, array]
              items: {type: array, items: {type: number}}
            covariance: {$ref: "#/$defs/matrix"}
            covariance_is: {enum: [total, inverse]}
      - if: {required: [kind], properties: {kind: {const: subset}}}
        then:
          required: [of]
          additionalProperties: false
          properties:
            <<: *common
            of: {type: string}
            z_min: {description: Rows at or below it are left out., type: number, minimum: 0}
            z_max: *z_max
            drop:
              description: The measurements at a redshift, of a quantity, or both; or a part of the CMB.
              type: array
              minItems: 1
              items:
                type: object
                minProperties: 1
                additionalProperties: false
                properties:
                  part: {enum: [low_tt, low_ee, tt, te, ee]}
                  z: {type: number}
                  quantity:
                    enum:
                      [DM_over_rs, DH_over_rs, DV_over_rs, DA_over_rs, rs_over_DV, H_rs, F_AP,
                       theta_BAO, DL, DA, f_sigma8, H]
      - if: {required: [kind], properties: {kind: {const: cobaya}}}
        then:
          required: [likelihood]
          additionalProperties: false
          properties:
            <<: *common
            likelihood:
              type: object
              minProperties: 1
              additionalProperties: {not: {type: [array, boolean, number]}}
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
                DA_over_rs: *errors
                F_AP: *errors
                H_rs: *errors
                theta_BAO: *errors
                DL: *errors
                DA: *errors
                f_sigma8: *errors
                H: *errors
                mu: *errors
            truth:
              type: object
              additionalProperties: {type: number}
              properties:
                model: {type: string}
                nodes: {type: array, minItems: 2, maxItems: 22, items: {$ref: "#/$defs/pair"}}
