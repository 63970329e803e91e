"""Answer HTTP requests with a model's detections, until Ctrl-C.

object-detection serve run/
curl --data-binary @photo.jpg http://127.0.0.1:8000/detect

object-detection serve onnx/ --label_studio http://localhost:8080

The address shows a page to try the model on. It also serves as an ML backend for Label Studio,
whose token is read from LABEL_STUDIO_API_KEY. --json prints `url` and `threshold` once it is ready.
"""

from __future__ import annotations

import argparse
import contextlib
import math
import os

from object_detection.cli import output, shared_flags, startup
from object_detection.core import extras
from object_detection.core.errors import InputError
from object_detection.core.log import logger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=shared_flags.ANY_MODEL)
    add("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in (default: %(default)s)")
    add("--port", type=int, default=8000, help="0 for any that is free (default: %(default)s)")
    add(
        "--threshold",
        type=float,
        metavar="T",
        help="the least score (default: the one with the model's best F1, or else 0.5)",
    )
    add(
        "--tile",
        type=int,
        metavar="PIXELS",
        help="detect in overlapping tiles of this side; 0 for none (default: as the config says)",
    )
    add(
        "--label_studio",
        metavar="URL",
        help="the one address that images of tasks are read from (default: LABEL_STUDIO_URL)",
    )
    shared_flags.add_checkpoint(parser)
    add = parser.add_argument_group("limits").add_argument
    add("--max_megabytes", type=float, metavar="N", help="of an image file (default: 20)")
    add("--max_megapixels", type=float, metavar="N", help="of an image (default: 50)")
    add("--max_waiting", type=int, metavar="N", help="requests at a time (default: 64)")


def run(args: argparse.Namespace) -> None:
    for module in ("starlette", "uvicorn"):
        extras.require(module, "Serving", "serve")
    from object_detection.inference import detecting, loading
    from object_detection.inference.server import app, label_studio, label_studio_files, listening
    from object_detection.inference.server.limits import MEGA, Limits
    from object_detection.inference.server.service import Service

    if not 0 <= args.port <= 65535:
        raise InputError(f"It is {args.port}.", place="--port", fix="Give a port in 0..65535.")
    limits = Limits(
        image_bytes=_limit(args, "max_megabytes", MEGA) or Limits.image_bytes,
        pixels=_limit(args, "max_megapixels", MEGA) or Limits.pixels,
        waiting=_limit(args, "max_waiting", 1) or Limits.waiting,
    )
    files = None
    if address := args.label_studio or os.environ.get("LABEL_STUDIO_URL"):
        token = os.environ.get(label_studio_files.TOKEN_VARIABLE, "")
        files = label_studio_files.LabelStudioFiles(address, token, limits)
        logger.info("The images of Label Studio's tasks are read from %s.", files.address)
        if not token:
            logger.warning("%s is not set, so it may refuse.", label_studio_files.TOKEN_VARIABLE)
    with listening.bound(args.host, args.port) as listener:
        if loading.needs_tensorflow(args.model):
            startup.load_tensorflow()
        model = loading.load(args.model, args.checkpoint)
        threshold = detecting.score_of(model, "best" if args.threshold is None else args.threshold)
        service = Service(model, threshold, args.tile, limits)
        service.warm_up()
        version = label_studio.version_of(args.model, args.checkpoint)
        routes = app.create(service, label_studio.Backend(service, files, version))
        server, url = listening.server_of(routes), listening.url_of(listener)
        if not listening.is_private(listener):
            logger.warning("Anyone who reaches this machine can use the server: it has no login.")
        with contextlib.suppress(KeyboardInterrupt):  # That is how it is meant to end.
            listener.listen()
            if args.json:
                output.print_json({"url": url, "threshold": threshold})
            else:
                print(f"Serving scores from {threshold:g} at {url}. Ctrl-C ends it.", flush=True)
            server.run([listener])


def _limit(args: argparse.Namespace, flag: str, unit: int) -> int | None:
    if (value := getattr(args, flag)) is None:
        return None
    if not 0 < value * unit < math.inf:
        raise InputError(f"It is {value}.", place=f"--{flag}", fix="Give a number above 0.")
    return math.ceil(value * unit)
