// One of each pretty syntax. generic.mlir is this module as MLIR reprints it.
module @every_syntax attributes {mhlo.num_replicas = 1 : i32} {
  sdy.mesh @mesh = <["x"=1]>
  func.func public @main(%x: tensor<2x3xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}, %n: tensor<i32>) -> (tensor<2xf32> {jax.result_info = "result[0]"}, tensor<2xi32>, tensor<1x2x1xf32>, tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x3xf32>) {
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %one = stablehlo.constant dense<1> : tensor<i32>
    %iota = stablehlo.iota dim = 1 : tensor<2x3xi32>
    %best:2 = stablehlo.reduce(%x init: %zero), (%iota init: %one) across dimensions = [1] : (tensor<2x3xf32>, tensor<2x3xi32>, tensor<f32>, tensor<i32>) -> (tensor<2xf32>, tensor<2xi32>)
     reducer(%a: tensor<f32>, %b: tensor<f32>) (%i: tensor<i32>, %j: tensor<i32>) {
      %wins = stablehlo.compare GT, %a, %b, TOTALORDER : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %value = stablehlo.maximum %a, %b : tensor<f32>
      %index = stablehlo.select %wins, %i, %j : tensor<i1>, tensor<i32>
      stablehlo.return %value, %index : tensor<f32>, tensor<i32>
    }
    %sums = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>

    %image = stablehlo.broadcast_in_dim %x, dims = [2, 1] : (tensor<2x3xf32>) -> tensor<1x3x2xf32>
    %kernel = stablehlo.constant dense<[[[1.0], [10.0]], [[100.0], [1000.0]]]> : tensor<2x2x1xf32>
    %conv = stablehlo.convolution(%image, %kernel) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2], pad = [[1, 0]], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x3x2xf32>, tensor<2x2x1xf32>) -> tensor<1x2x1xf32>
    %gram = stablehlo.dot_general %x, %x, contracting_dims = [1] x [1], precision = [DEFAULT, DEFAULT], algorithm = <lhs_precision_type = bf16, rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1, num_primitive_operations = 3, allow_imprecise_accumulation = false> : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>

    %loop:2 = stablehlo.while(%count = %one, %total = %x) : tensor<i32>, tensor<2x3xf32>
    cond {
      %more = stablehlo.compare LT, %count, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.return %more : tensor<i1>
    } do {
      %next = stablehlo.add %count, %one : tensor<i32>
      %step = "stablehlo.case"(%count) ({
        stablehlo.return %total : tensor<2x3xf32>
      }, {
        %doubled = func.call @"add up"(%total, %total) : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
        stablehlo.return %doubled : tensor<2x3xf32>
      }, {
        %grown = stablehlo.composite "my.add" %total, %x {decomposition = @"add up"} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
        stablehlo.return %grown : tensor<2x3xf32>
      }) : (tensor<i32>) -> tensor<2x3xf32>
      stablehlo.return %next, %step : tensor<i32>, tensor<2x3xf32>
    }

    %ends = stablehlo.slice %x [0:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
    %values, %indices = chlo.top_k(%ends, k = 2) : tensor<2x2xf32> -> (tensor<2x2xf32>, tensor<2x2xi32>)
    %padded = stablehlo.pad %values, %zero, low = [0, 0], high = [0, 0], interior = [0, 1] : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x3xf32>
    %rounded = stablehlo.reduce_precision %padded, format = e5m10 : tensor<2x3xf32>
    %placed = sdy.sharding_constraint %rounded <@mesh, [{"x"}, {}]> : tensor<2x3xf32>
    %local = sdy.manual_computation(%placed) in_shardings=[<@mesh, [{"x"}, {}]>] out_shardings=[<@mesh, [{"x"}, {}]>] manual_axes={"x"} (%part: tensor<2x3xf32>) {
      %square = chlo.square %part : tensor<2x3xf32> -> tensor<2x3xf32>
      sdy.return %square : tensor<2x3xf32>
    } : (tensor<2x3xf32>) -> tensor<2x3xf32>
    sdy.sharding_group %local group_id=0 : tensor<2x3xf32>
    %marked = stablehlo.custom_call @Sharding(%local) {mhlo.sharding = "{replicated}"} : (tensor<2x3xf32>) -> tensor<2x3xf32>
    %token = stablehlo.create_token : !stablehlo.token
    %pair = stablehlo.tuple %marked, %token : tuple<tensor<2x3xf32>, !stablehlo.token>
    %first = stablehlo.get_tuple_element %pair[0] : (tuple<tensor<2x3xf32>, !stablehlo.token>) -> tensor<2x3xf32>
    %held:2 = stablehlo.optimization_barrier {mhlo.sharding = "{replicated}"} %first, %sums : tensor<2x3xf32>, tensor<2xf32>
    %scan:2 = chlo.scan(%held#0) inits (%held#1) dimension=1 attributes {is_associative = true} {
    ^bb0(%input: tensor<2xf32>, %carry: tensor<2xf32>):
      %sum = stablehlo.add %input, %carry : tensor<2xf32>
      stablehlo.return %sum, %sum : tensor<2xf32>, tensor<2xf32>
    } : (tensor<2x3xf32>, tensor<2xf32>) -> (tensor<2x3xf32>, tensor<2xf32>)
    return %best#0, %best#1, %conv, %gram, %loop#1, %scan#0 : tensor<2xf32>, tensor<2xi32>, tensor<1x2x1xf32>, tensor<2x2xf32>, tensor<2x3xf32>, tensor<2x3xf32>
  }
  func.func private @"add up"(%a: tensor<2x3xf32>, %b: tensor<2x3xf32>) -> tensor<2x3xf32> {
    %sum = stablehlo.add %a, %b : tensor<2x3xf32>
    return %sum : tensor<2x3xf32>
  }
}
