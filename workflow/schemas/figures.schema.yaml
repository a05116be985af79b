$schema: https://json-schema.org/draft/2020-12/schema
description: The config's `figures` list. docs/report.md explains each key.
title: "a mapping with the key figures"
type: object
additionalProperties: false
properties:
  figures:
    title: "a list of figures, such as [{kind: ladder, experiment: sgemm}]"
    type: array
    items:
      title: "a figure, such as {kind: ladder, experiment: sgemm}"
      type: object
      additionalProperties: false
      required: [kind]
      properties:
        kind:
          title: a kind of figure
          enum: [ratios, ladder, copy_share, scaling, shapes, layouts, sweep, apis, error, roofline, gpu_cpu, outcomes]
        name:
          type: string
          pattern: "^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$"
          title: "a file's name, of letters, digits, - and _"
        experiment: {type: string, title: "an experiment's name"}
        variants: {type: array, minItems: 1, title: "a list such as [tiled, cublas]", items: {type: string, title: "a variant's name"}}
        devices:
          title: "a list such as [cuda, \"vulkan:0\"]"
          type: array
          minItems: 1
          items:
            type: string
            declared: backends
            declared_pattern: "^(.+/)?({})(:[0-9]+)?$"
            title: "a back end (cuda) or one device (vulkan:0)"
        shapes:
          title: "a list such as [1024, {m: 1024, n: 512, k: 256}]"
          type: array
          minItems: 1
          items:
            title: "a size, or a shape such as {m: 1024, n: 512, k: 256}"
            type: [integer, object]
            minimum: 1
            additionalProperties: false
            required: [m, n]
            properties:
              m: {type: integer, minimum: 1, title: a size of 1 or more}
              n: {type: integer, minimum: 1, title: a size of 1 or more}
              k: {type: integer, minimum: 1, title: a size of 1 or more}
        labels:
          title: "a mapping such as {tensor_split: Ours}"
          type: object
          propertyNames: {type: string, title: "a variant's, device's or experiment's name"}
          additionalProperties: {type: string, minLength: 1, title: text}
        width:
          title: "`column`, `page`, or inches from 2.5 to 12"
          if: {type: string}
          then: {enum: [column, page], title: "`column`, `page`, or inches from 2.5 to 12"}
          else: {type: number, minimum: 2.5, maximum: 12, title: "`column`, `page`, or inches from 2.5 to 12"}
      if: {required: [kind], properties: {kind: {not: {const: ratios}}}}
      then:
        required: [experiment]
        properties:
          experiment: {title: "the name of the experiment to draw"}
