"""Serves moto on a loopback port, mended where it differs from AWS in ways that deice meets.

Usage: moto_server.py PORT [LAMBDA_ENDPOINT]
"""

import copy
import functools
import json
import logging
import os
import sys
import threading
import time
import uuid
import zlib
from importlib import import_module
from types import SimpleNamespace

import boto3
from botocore.config import Config
from moto.core.config import default_user_config
from moto.glue.exceptions import GlueClientError
from moto.glue.responses import GlueResponse
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

LONGEST_PAUSE_SECONDS = 0.05


def check_glue_versions():
    """Makes UpdateTable a compare-and-swap, which Iceberg's commits rely on."""
    update = GlueResponse.update_table
    lock = threading.Lock()

    def update_if_current(response):
        request = response.parameters
        with lock:
            table = response.glue_backend.get_table(request["DatabaseName"], request["TableInput"]["Name"])
            if request.get("VersionId") not in (None, table.as_dict()["VersionId"]):
                raise GlueClientError(
                    "ConcurrentModificationException", "Update table failed due to concurrent modifications."
                )
            return update(response)

    GlueResponse.update_table = update_if_current


def deploy_empty_stacks():
    """moto cannot expand a SAM template. A stack from S3 keeps the parameters, and each output is its own name."""

    def outline(response, url):
        from samtranslator.yaml_helper import yaml_parse  # Slow to import, and few tests need it.

        # moto knows its own address only as localhost.
        text = read(response, url.replace("127.0.0.1", "localhost"))
        template = yaml_parse(text)
        given = {parameter["ParameterKey"] for parameter in response._get_param("Parameters", [])}
        if unknown := given - template["Parameters"].keys():
            raise responses.ValidationError(message=f"Parameters: {sorted(unknown)} do not exist in the template")
        return json.dumps(
            {
                # moto would give a list back in Python's notation.
                "Parameters": {name: fields | {"Type": "String"} for name, fields in template["Parameters"].items()},
                "Resources": {f"Template{zlib.crc32(text.encode())}": {"Type": "AWS::SNS::Topic"}},
                "Outputs": {name: {"Value": name} for name in template["Outputs"]},
            }
        )

    responses = import_module("moto.cloudformation.responses")
    read = responses.CloudFormationResponse._get_stack_from_s3_url
    responses.CloudFormationResponse._get_stack_from_s3_url = outline


def interpreter(module):
    return import_module(f"moto.stepfunctions.parser.{module}")


def execute_state_machines():
    default_user_config["stepfunctions"]["execute_state_machine"] = True
    # Each start deep-copies the machine, and with it the locks of earlier executions.
    import_module("moto.stepfunctions.models").StateMachine.__deepcopy__ = lambda machine, _: copy.copy(machine)

    execution = interpreter("backend.execution").Execution
    describe = execution.get_start_execution_details

    def with_start_time_as_text(self):
        details = describe(self)
        details.start_time = self.start_date.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        return details

    execution.get_start_execution_details = with_start_time_as_text


def parse_each_definition_once():
    """moto parses a definition for every execution, and a path for every use, which takes longer than running them."""
    for paths in map(interpreter, ("asl.utils.json_path", "asl.component.common.path.result_path")):
        paths.parse = functools.cache(paths.parse)

    module = interpreter("asl.parse.asl_parser")
    parse = functools.cache(module.AmazonStateLanguageParser.parse)

    def build(definition):
        _, tree = parse(definition)
        return module.Preprocessor().visit(tree), tree

    module.AmazonStateLanguageParser.parse = staticmethod(build)


def run_nested_executions():
    """ASL spells this API's fields with a capital, boto without."""

    def respell(fields, first_letter):
        plain = json.loads(json.dumps(fields, default=str))
        fields.clear()
        fields.update({first_letter(name[0]) + name[1:]: value for name, value in plain.items()})

    def to_boto(_task, parameters, **_):
        parameters["Input"] = json.dumps(parameters.get("Input", {}))
        parameters.setdefault("Name", str(uuid.uuid4()))
        respell(parameters, str.lower)

    task = interpreter("asl.component.state.exec.state_task.service.state_task_service_sfn").StateTaskServiceSfn
    task._normalise_parameters = to_boto
    task._normalise_response = lambda _task, response, **_: respell(response, str.upper)


def shorten_pauses():
    def pause(seconds):
        time.sleep(min(seconds, LONGEST_PAUSE_SECONDS))

    wait = interpreter("asl.component.state.wait.wait_function.wait_function").WaitFunction
    wait._wait_interval = lambda _state, env, wait_seconds: pause(wait_seconds)
    interpreter("asl.component.common.retry.retrier_decl").time = SimpleNamespace(sleep=pause)
    callback = interpreter("asl.component.state.exec.state_task.service.state_task_service_callback")
    callback._DELAY_SECONDS_SYNC_CONDITION_CHECK = 0.1


def route_tasks(own_endpoint, lambda_endpoint):
    @functools.cache
    def client(service):
        patient = Config(parameter_validation=False, retries={"total_max_attempts": 1}, read_timeout=1000)
        endpoint = lambda_endpoint if service == "lambda" else own_endpoint
        return boto3.Session().client(service, endpoint_url=endpoint, config=patient)

    for module in ("lambda_eval_utils", "service.state_task_service_sfn"):
        interpreter(f"asl.component.state.exec.state_task.{module}").boto_client_for = lambda service, **_: client(
            service
        )


def main(port, lambda_endpoint=None):
    os.environ["MOTO_PORT"] = port
    check_glue_versions()
    if lambda_endpoint:
        execute_state_machines()
        parse_each_definition_once()
        run_nested_executions()
        shorten_pauses()
        route_tasks(f"http://127.0.0.1:{port}", lambda_endpoint)
    else:
        deploy_empty_stacks()
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", int(port), DomainDispatcherApplication(create_backend_app), threaded=True)
    print("listening")
    server.serve_forever()


if __name__ == "__main__":
    main(*sys.argv[1:])
