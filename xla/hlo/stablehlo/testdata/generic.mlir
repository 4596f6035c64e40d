"builtin.module"() <{sym_name = "every_syntax"}> ({
  "sdy.mesh"() <{mesh = #sdy.mesh<["x"=1]>, sym_name = "mesh"}> : () -> ()
  "func.func"() <{arg_attrs = [{sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}, {}], function_type = (tensor<2x3xf32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>, tensor<1x2x1xf32>, tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x3xf32>), res_attrs = [{jax.result_info = "result[0]"}, {}, {}, {}, {}, {}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg2: tensor<2x3xf32>, %arg3: tensor<i32>):
    %1 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %2 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %3 = "stablehlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<2x3xi32>
    %4:2 = "stablehlo.reduce"(%arg2, %3, %1, %2) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg13: tensor<f32>, %arg14: tensor<i32>, %arg15: tensor<f32>, %arg16: tensor<i32>):
      %31 = "stablehlo.compare"(%arg13, %arg15) <{compare_type = #stablehlo<comparison_type TOTALORDER>, comparison_direction = #stablehlo<comparison_direction GT>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %32 = "stablehlo.maximum"(%arg13, %arg15) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      %33 = "stablehlo.select"(%31, %arg14, %arg16) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%32, %33) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
    %5 = "stablehlo.reduce"(%arg2, %1) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg11: tensor<f32>, %arg12: tensor<f32>):
      %30 = "stablehlo.add"(%arg11, %arg12) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%30) : (tensor<f32>) -> ()
    }) : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
    %6 = "stablehlo.broadcast_in_dim"(%arg2) <{broadcast_dimensions = array<i64: 2, 1>}> : (tensor<2x3xf32>) -> tensor<1x3x2xf32>
    %7 = "stablehlo.constant"() <{value = dense<[[[1.000000e+00], [1.000000e+01]], [[1.000000e+02], [1.000000e+03]]]> : tensor<2x2x1xf32>}> : () -> tensor<2x2x1xf32>
    %8 = "stablehlo.convolution"(%6, %7) <{batch_group_count = 1 : i64, dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, 0, f]>, feature_group_count = 1 : i64, padding = dense<[[1, 0]]> : tensor<1x2xi64>, window_reversal = array<i1: false>, window_strides = array<i64: 2>}> : (tensor<1x3x2xf32>, tensor<2x2x1xf32>) -> tensor<1x2x1xf32>
    %9 = "stablehlo.dot_general"(%arg2, %arg2) <{algorithm = #stablehlo.dot_algorithm<lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false>, dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1]>, precision_config = [#stablehlo<precision DEFAULT>, #stablehlo<precision DEFAULT>]}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
    %10:2 = "stablehlo.while"(%2, %arg2) ({
    ^bb0(%arg9: tensor<i32>, %arg10: tensor<2x3xf32>):
      %29 = "stablehlo.compare"(%arg9, %arg3) <{comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%29) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg7: tensor<i32>, %arg8: tensor<2x3xf32>):
      %25 = "stablehlo.add"(%arg7, %2) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      %26 = "stablehlo.case"(%arg7) ({
        "stablehlo.return"(%arg8) : (tensor<2x3xf32>) -> ()
      }, {
        %28 = "func.call"(%arg8, %arg8) <{callee = @"add up"}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
        "stablehlo.return"(%28) : (tensor<2x3xf32>) -> ()
      }, {
        %27 = "stablehlo.composite"(%arg8, %arg2) <{decomposition = @"add up", name = "my.add"}> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
        "stablehlo.return"(%27) : (tensor<2x3xf32>) -> ()
      }) : (tensor<i32>) -> tensor<2x3xf32>
      "stablehlo.return"(%25, %26) : (tensor<i32>, tensor<2x3xf32>) -> ()
    }) : (tensor<i32>, tensor<2x3xf32>) -> (tensor<i32>, tensor<2x3xf32>)
    %11 = "stablehlo.slice"(%arg2) <{limit_indices = array<i64: 2, 3>, start_indices = array<i64: 0, 0>, strides = array<i64: 1, 2>}> : (tensor<2x3xf32>) -> tensor<2x2xf32>
    %12:2 = "chlo.top_k"(%11) <{k = 2 : i64}> : (tensor<2x2xf32>) -> (tensor<2x2xf32>, tensor<2x2xi32>)
    %13 = "stablehlo.pad"(%12#0, %1) <{edge_padding_high = array<i64: 0, 0>, edge_padding_low = array<i64: 0, 0>, interior_padding = array<i64: 0, 1>}> : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x3xf32>
    %14 = "stablehlo.reduce_precision"(%13) <{exponent_bits = 5 : i32, mantissa_bits = 10 : i32}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %15 = "sdy.sharding_constraint"(%14) <{sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}> : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %16 = "sdy.manual_computation"(%15) <{in_shardings = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>, manual_axes = #sdy<manual_axes{"x"}>, out_shardings = #sdy.sharding_per_value<[<@mesh, [{"x"}, {}]>]>}> ({
    ^bb0(%arg6: tensor<2x3xf32>):
      %24 = "chlo.square"(%arg6) : (tensor<2x3xf32>) -> tensor<2x3xf32>
      "sdy.return"(%24) : (tensor<2x3xf32>) -> ()
    }) : (tensor<2x3xf32>) -> tensor<2x3xf32>
    "sdy.sharding_group"(%16) <{group_id = 0 : i64}> : (tensor<2x3xf32>) -> ()
    %17 = "stablehlo.custom_call"(%16) <{call_target_name = "Sharding"}> {mhlo.sharding = "{replicated}"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %18 = "stablehlo.create_token"() : () -> !stablehlo.token
    %19 = "stablehlo.tuple"(%17, %18) : (tensor<2x3xf32>, !stablehlo.token) -> tuple<tensor<2x3xf32>, !stablehlo.token>
    %20 = "stablehlo.get_tuple_element"(%19) <{index = 0 : i32}> : (tuple<tensor<2x3xf32>, !stablehlo.token>) -> tensor<2x3xf32>
    %21:2 = "stablehlo.optimization_barrier"(%20, %5) {mhlo.sharding = "{replicated}"} : (tensor<2x3xf32>, tensor<2xf32>) -> (tensor<2x3xf32>, tensor<2xf32>)
    %22:2 = "chlo.scan"(%21#0, %21#1) <{dimension = 1 : i64, is_associative = true, operandSegmentSizes = array<i32: 1, 1>, resultSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg4: tensor<2xf32>, %arg5: tensor<2xf32>):
      %23 = "stablehlo.add"(%arg4, %arg5) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      "stablehlo.return"(%23, %23) : (tensor<2xf32>, tensor<2xf32>) -> ()
    }) : (tensor<2x3xf32>, tensor<2xf32>) -> (tensor<2x3xf32>, tensor<2xf32>)
    "func.return"(%4#0, %4#1, %8, %9, %10#1, %22#0) : (tensor<2xf32>, tensor<2xi32>, tensor<1x2x1xf32>, tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x3xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>, sym_name = "add up", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<2x3xf32>, %arg1: tensor<2x3xf32>):
    %0 = "stablehlo.add"(%arg0, %arg1) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
    "func.return"(%0) : (tensor<2x3xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_replicas = 1 : i32} : () -> ()
