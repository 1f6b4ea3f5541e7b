"""The layers of neural networks, with the arguments and layouts of `torch.nn.functional`.

On traced arrays they run on the NPU's array. On NumPy's own, as in a plain run, NumPy computes them.
"""

from tilewright.nn.functional import avg_pool2d as avg_pool2d
from tilewright.nn.functional import conv2d as conv2d
from tilewright.nn.functional import embedding as embedding
from tilewright.nn.functional import gelu as gelu
from tilewright.nn.functional import layer_norm as layer_norm
from tilewright.nn.functional import linear as linear
from tilewright.nn.functional import max_pool2d as max_pool2d
from tilewright.nn.functional import relu as relu
from tilewright.nn.functional import rms_norm as rms_norm
from tilewright.nn.functional import scaled_dot_product_attention as scaled_dot_product_attention
from tilewright.nn.functional import sigmoid as sigmoid
from tilewright.nn.functional import silu as silu
from tilewright.nn.functional import softmax as softmax
