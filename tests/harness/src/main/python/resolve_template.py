"""Prints the resources and outputs that a SAM template would create, as JSON by logical id.

AWS's SAM translator expands the template. This script then stands in for CloudFormation: it checks
the parameters and rules, and evaluates conditions and intrinsic functions. A resource is named by its logical id.

Usage: resolve_template.py TEMPLATE PARAMETERS_JSON
"""

import json
import re
import sys
from pathlib import Path

from samtranslator.parser.parser import Parser
from samtranslator.translator.translator import Translator
from samtranslator.yaml_helper import yaml_parse

NO_VALUE = object()
PSEUDO_PARAMETERS = {
    "AWS::AccountId": "123456789012",
    "AWS::NoValue": NO_VALUE,
    "AWS::Partition": "aws",
    "AWS::Region": "us-east-1",
    "AWS::StackName": "deice",
}
ARNS = {
    "AWS::CloudWatch::Alarm": "arn:aws:cloudwatch:us-east-1:123456789012:alarm:{}",
    "AWS::Events::Rule": "arn:aws:events:us-east-1:123456789012:rule/{}",
    "AWS::IAM::Role": "arn:aws:iam::123456789012:role/{}",
    "AWS::Lambda::Function": "arn:aws:lambda:us-east-1:123456789012:function:{}",
    "AWS::Logs::LogGroup": "arn:aws:logs:us-east-1:123456789012:log-group:{}:*",
    "AWS::S3::Bucket": "arn:aws:s3:::{}",
    "AWS::SNS::Topic": "arn:aws:sns:us-east-1:123456789012:{}",
    "AWS::SQS::Queue": "arn:aws:sqs:us-east-1:123456789012:{}",
    "AWS::StepFunctions::StateMachine": "arn:aws:states:us-east-1:123456789012:stateMachine:{}",
}
LOCAL_FILES = "s3://local/"


def translate(path):
    template = yaml_parse(Path(path).read_text())
    for resource in template["Resources"].values():
        properties = resource.get("Properties", {})
        for key in {"CodeUri", "DefinitionUri"} & properties.keys():
            if isinstance(properties[key], str):
                properties[key] = LOCAL_FILES + properties[key]
    return Translator({}, Parser()).translate(template, {})


def parameter_value(name, declaration, given):
    if name not in given and "Default" not in declaration:
        sys.exit(f"Parameter {name} needs a value")
    text = str(given.get(name, declaration.get("Default")))
    is_list = declaration["Type"] == "CommaDelimitedList"
    items = [item.strip() for item in text.split(",")] if is_list else [text]
    for item in items:
        allowed = [str(value) for value in declaration.get("AllowedValues", [item])]
        if item not in allowed or not re.fullmatch(declaration.get("AllowedPattern", ".*"), item):
            sys.exit(f"Parameter {name} does not allow {item!r}")
    return items if is_list else text


class Stack:
    def __init__(self, template, given):
        self.template = template
        declared = template["Parameters"]
        if unknown := given.keys() - declared.keys():
            sys.exit(f"The template has no parameters {sorted(unknown)}")
        self.parameters = PSEUDO_PARAMETERS | {name: parameter_value(name, declared[name], given) for name in declared}

    def holds(self, condition):
        return self.evaluate(self.template["Conditions"][condition])

    def reference(self, name):
        if name in self.parameters:
            return self.parameters[name]
        by_arn = self.template["Resources"][name]["Type"] in ("AWS::SNS::Topic", "AWS::StepFunctions::StateMachine")
        return self.attribute(name, "Arn" if by_arn else "Name")

    def attribute(self, logical_id, attribute):
        kind = self.template["Resources"][logical_id]["Type"]
        name = logical_id.lower() if kind == "AWS::S3::Bucket" else logical_id
        return {"Arn": ARNS.get(kind, "").format(name), "Name": name}[attribute]

    def substitute(self, text, variables):
        def value(match):
            name = match[1]
            if name in variables:
                return variables[name]
            return self.attribute(*name.split(".")) if "." in name else self.reference(name)

        return re.sub(r"\$\{([^}]+)}", value, text)

    def evaluate(self, node):
        if isinstance(node, list):
            return [item for item in map(self.evaluate, node) if item is not NO_VALUE]
        if not isinstance(node, dict):
            return node
        if "Fn::If" in node:
            condition, yes, no = node["Fn::If"]
            return self.evaluate(yes if self.holds(condition) else no)
        fields = {key: value for key, raw in node.items() if (value := self.evaluate(raw)) is not NO_VALUE}
        match list(fields.items()):
            case [("Ref", name)]:
                return self.reference(name)
            case [("Condition", str(name))]:
                return self.holds(name)
            case [("Fn::GetAtt", [logical_id, attribute])]:
                return self.attribute(logical_id, attribute)
            case [("Fn::Sub", str(text))]:
                return self.substitute(text, {})
            case [("Fn::Sub", [text, variables])]:
                return self.substitute(text, variables)
            case [("Fn::Join", [separator, items])]:
                return separator.join(items)
            case [("Fn::Split", [separator, text])]:
                return text.split(separator)
            case [("Fn::Select", [index, items])]:
                return items[index]
            case [("Fn::Equals", [left, right])]:
                return left == right
            case [("Fn::Not", [operand])]:
                return not operand
            case [("Fn::And", operands)]:
                return all(operands)
            case [("Fn::Or", operands)]:
                return any(operands)
            case [("Fn::Contains", [items, item])]:
                return item in items
            case [("Fn::EachMemberEquals", [items, item])]:
                return all(member == item for member in items)
            case [(str(name), _)] if name.startswith("Fn::"):
                sys.exit(f"{name} is not supported here")
        return fields

    def check_rules(self):
        for rule in self.evaluate(self.template["Rules"]).values():
            for assertion in rule["Assertions"]:
                if rule.get("RuleCondition", True) and not assertion["Assert"]:
                    sys.exit(assertion["AssertDescription"])

    def section(self, title):
        return {
            name: self.evaluate(entry)
            for name, entry in self.template[title].items()
            if "Condition" not in entry or self.holds(entry["Condition"])
        }

    def resolve(self):
        self.check_rules()
        return {title: self.section(title) for title in ("Resources", "Outputs")}


if __name__ == "__main__":
    print(json.dumps(Stack(translate(sys.argv[1]), json.loads(sys.argv[2])).resolve()))
