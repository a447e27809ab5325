"""matmul as a PyTorch operator, and in a model."""

import copy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import gemm_suite
import pytest

torch = pytest.importorskip("torch")
f = torch.nn.functional
make_fx = pytest.importorskip("torch.fx.experimental.proxy_tensor").make_fx

ACTIVATIONS = {
    "none": lambda x: x,
    "bias": lambda x: x,
    "bias_relu": f.relu,
    "bias_gelu": lambda x: f.gelu(x, approximate="tanh"),
    "bias_gelu_erf": f.gelu,
    "bias_silu": f.silu,
    "swiglu": lambda x: f.silu(x[..., ::2]) * x[..., 1::2],
}


@pytest.fixture(params=["cpu", "cuda"], autouse=True)
def device(request):
    if request.param == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a GPU")
    torch.manual_seed(1)
    return request.param


def leaves(device, *shapes):
    return [torch.randn(shape, device=device, requires_grad=True) for shape in shapes]


def assert_same_with_gradients(ours, theirs, inputs):
    torch.testing.assert_close(ours, theirs, rtol=1e-4, atol=1e-4)
    weights = torch.randn_like(theirs)
    found, expected = (torch.autograd.grad(x, inputs, weights) for x in (ours, theirs))
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("epilogue", ACTIVATIONS)
def test_each_epilogue_has_pytorchs_gradients(device, epilogue):
    x, weight, bias = inputs = leaves(device, (2, 5, 7), (16, 7), (16,))
    if "bias" not in epilogue:
        bias, inputs = None, inputs[:2]
    ours = gemm_suite.matmul(x, weight.T, alpha=0.5, bias=bias, epilogue=epilogue)
    theirs = ACTIVATIONS[epilogue](f.linear(x, 0.5 * weight, bias))
    assert_same_with_gradients(ours, theirs, inputs)


@pytest.mark.parametrize(
    "shapes",
    [
        ((7,), (7, 4)),
        ((2, 3, 5, 7), (7, 4)),
        ((2, 0, 7), (7, 4)),
        ((5, 7), (3, 7, 4)),
        ((1, 5, 7), (3, 7, 4)),
        ((2, 1, 5, 7), (3, 7, 4)),
        ((5, 7), (2, 3, 7, 4)),
    ],
)
def test_leading_dimensions_are_those_of_torch_matmul(device, shapes):
    a, b = leaves(device, *shapes)
    assert_same_with_gradients(gemm_suite.matmul(a, b), a @ b, (a, b))
    with torch.no_grad():
        torch.testing.assert_close(gemm_suite.matmul(a, b), a @ b, rtol=1e-4, atol=1e-4)


def test_it_follows_autocast_unless_types_are_named(device):
    a, b = leaves(device, (5, 7), (7, 4))
    with torch.autocast(device, torch.bfloat16):
        ours, theirs = gemm_suite.matmul(a, b), a @ b
        assert gemm_suite.matmul(a, b, types="f32").dtype == torch.float32
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(x.sum(), (a, b)) for x in (ours, theirs)))


@pytest.mark.parametrize("epilogue", ["bias", "bias_gelu"])
def test_opcheck_passes(device, epilogue):
    a, weight, bias = leaves(device, (5, 8), (8, 16), (16,))
    gemm_suite.matmul(a, weight)  # The first call with gradients registers the operator.
    done = torch.library.opcheck(
        torch.ops.gemm_suite.matmul, (a, weight, bias), {"epilogue": epilogue}
    )
    assert set(done.values()) == {"SUCCESS"}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("tracer", ["make_fx", "jit"])
def test_a_trace_holds_the_product(device, tracer):
    a, b, other = (torch.randn(8, 8, device=device) for _ in range(3))

    def product(a, b):
        return gemm_suite.matmul(a, b)

    traced = make_fx(product)(a, b) if tracer == "make_fx" else torch.jit.trace(product, (a, b))
    torch.testing.assert_close(traced(other, b), other @ b)


def test_gradients_have_gradients(device):
    a, b = leaves(device, (5, 7), (7, 4))
    ours, theirs = (
        torch.autograd.grad(x.square().sum(), a, create_graph=True)[0]
        for x in (gemm_suite.matmul(a, b), a @ b)
    )
    assert_same_with_gradients(ours, theirs, (a, b))


def test_threads_with_tensors_of_one_form_get_their_own_products(device):
    pairs = torch.randint(-3, 4, (200, 2, 64, 64), device=device, dtype=torch.bfloat16)
    with ThreadPoolExecutor(8) as pool:
        products = list(pool.map(lambda pair: gemm_suite.matmul(*pair), pairs))
    assert torch.equal(torch.stack(products), pairs[:, 0] @ pairs[:, 1])


def test_a_grouped_product_says_that_it_has_no_gradient(device):
    a, b = leaves(device, (4, 8), (2, 8, 8))
    with pytest.raises(ValueError, match="no gradient"):
        gemm_suite.matmul(a, b, offsets=torch.tensor([1, 4], dtype=torch.int32, device=device))


def swapped(device):
    nn = torch.nn
    theirs = nn.Sequential(nn.Linear(7, 16), nn.ReLU(), nn.Linear(16, 4, bias=False)).to(device)
    ours = copy.deepcopy(theirs)
    assert gemm_suite.swap_linear(ours, kernel="cpu_reference" if device == "cpu" else None) == 2
    return ours, theirs


@pytest.mark.parametrize("compiles", [False, True])
def test_a_swapped_model_trains_as_before_on_our_kernels(device, compiles):
    ours, theirs = swapped(device)
    assert ours.state_dict().keys() == theirs.state_dict().keys()
    model = torch.compile(ours, fullgraph=True) if compiles else ours
    for rows in (5, 9, 11):
        x = torch.randn(2, rows, 7, device=device)
        with torch.profiler.profile() as profile:
            model(x).square().sum().backward()
        theirs(x).square().sum().backward()
    names = {event.name for event in profile.events()}
    assert ("gemm_suite::matmul" if compiles else "LinearProduct") in names
    assert not {"aten::mm", "aten::addmm"} & names
    gradients = ([p.grad for p in each.parameters()] for each in (ours, theirs))
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("shape", [(7,), (0, 7), (3, 7), (2, 3, 7)])
@pytest.mark.parametrize("frozen", [None, "0.weight", "0.bias"])
def test_a_swapped_model_has_first_and_second_gradients(device, shape, frozen):
    (x,) = leaves(device, shape)
    found = []
    for model in swapped(device):
        if frozen:
            model.get_parameter(frozen).requires_grad_(False)
        inputs = [x, *(p for p in model.parameters() if p.requires_grad)]
        first = torch.autograd.grad(model(x).square().sum(), inputs, create_graph=True)
        found.append((first, torch.autograd.grad(sum(g.square().sum() for g in first), inputs)))
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-4)


def test_a_swapped_model_trains_under_autocast(device):
    x = torch.randn(3, 7, device=device)
    found = []
    for model in swapped(device):
        with torch.autocast(device, torch.bfloat16):
            y = model(x)
        found.append((y, torch.autograd.grad(y.sum(), list(model.parameters()))))
    torch.testing.assert_close(*found, rtol=2e-2, atol=2e-2)


def test_a_swapped_model_infers_as_before(device):
    ours, theirs = swapped(device)
    with torch.no_grad():
        for x in (torch.randn(7), torch.randn(3, 7), torch.randn(4, 2, 7).transpose(0, 1)):
            torch.testing.assert_close(ours(x.to(device)), theirs(x.to(device)))


def test_the_very_first_call_may_be_compiled():
    program = (
        "import torch, gemm_suite; x = torch.ones(2, 2);"
        "f = torch.compile(lambda a: gemm_suite.matmul(a, a), fullgraph=True, backend='aot_eager');"
        "assert f(x).sum() == f(x).sum() == 8"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_tuning_table_is_read(tmp_path):
    (tmp_path / "table.tsv").write_text("no table")
    with pytest.raises(ValueError, match=r"table\.tsv"):
        gemm_suite.load_tuning(tmp_path / "table.tsv")


def test_a_swapped_layer_keeps_pytorchs_product_for_other_elements(device):
    ours, theirs = (each.double() for each in swapped(device))
    x = torch.randn(3, 7, device=device, dtype=torch.float64)
    assert torch.equal(ours(x), theirs(x))
