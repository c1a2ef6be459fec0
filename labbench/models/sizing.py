"""Before a download of many gigabytes, say whether the weights can fit, and which others in the repository can."""

from hardware import HEADROOM_MIB, MIB, Device, Host
from labbench.base.errors import BadInputError
from labbench.base.progress import Progress
from labbench.models import hub
from labbench.models.file_names import quantisation_of
from labbench.models.gguf_header import has_experts
from labbench.models.settings import LocalSettings


def check_before_download(settings: LocalSettings, device: Device, limit_mib: int | None, progress: Progress) -> None:
    offer = hub.offer(settings.weights)
    if offer is None:
        return
    sizes = {name: size / MIB for name, size in sorted(offer.sizes.items(), key=lambda item: -item[1])}
    # As if the device were idle: a program that holds it now only makes the job wait.
    room = min(device.free_mib() + device.used_mib() - HEADROOM_MIB, limit_mib or float("inf"))
    place = f"the {room:,.0f} MiB of the {device.name}"
    if sizes[offer.name] > room and not device.uses_host_memory and _may_use_the_host(settings):
        room += Host().total_mib()
        place += " with host memory beside it"
    weights = f"The weights of {offer.name} take {sizes[offer.name]:,.0f} MiB"
    if sizes[offer.name] <= room:
        progress.tell(f"{weights}, and can fit in {place}. The context takes more.")
        return
    quantisations = [quantisation_of(name) for name in sizes]
    fitting = [
        f"{quant if quant and quantisations.count(quant) == 1 else name} ({mib:,.0f} MiB)"
        for (name, mib), quant in zip(sizes.items(), quantisations, strict=True)
        if mib <= room
    ]
    remedy = (
        f"These can, as hf:{offer.repo}:QUANT: {', '.join(fitting)}" if fitting else "No file of that repository can"
    )
    message = f"{weights}, and cannot fit in {place}, so nothing was downloaded. {remedy}."
    if not device.uses_host_memory:
        message += " To keep some layers in host memory, state gpu_layers."
    raise BadInputError(message)


def _may_use_the_host(settings: LocalSettings) -> bool:
    if settings.uses_processor(has_gpu=True):
        return True
    is_ours_to_choose = "cpu_expert_layers" not in settings.model_fields_set
    return is_ours_to_choose and has_experts(hub.beginning_of(settings.weights))
