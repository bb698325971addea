package dev.deice.aws;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.DeniedException;
import dev.deice.core.problem.ErrorCode;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import software.amazon.awssdk.awscore.exception.AwsServiceException;
import software.amazon.awssdk.core.exception.SdkException;

/** Turns the SDK's exceptions into errors that name a cause and a remedy. */
final class AwsFailures {
  private static final Pattern NOT_AUTHORIZED =
      Pattern.compile(
          "not authorized to perform:? \"?([\\w-]+:\\w+)\"? on resource:? \"?([^\\s\"]+)");
  private static final Set<String> BAD_CREDENTIALS =
      Set.of(
          "ExpiredToken",
          "ExpiredTokenException",
          "InvalidAccessKeyId",
          "InvalidClientTokenId",
          "InvalidSignatureException",
          "InvalidToken",
          "SignatureDoesNotMatch",
          "UnrecognizedClientException");

  // The SDK does not recognize throttling by KMS (passed on by S3) or by other object stores.
  private static final Pattern THROTTLING =
      Pattern.compile(".*(Throttl|SlowDown|TooManyRequests).*|(Request|Bandwidth)LimitExceeded.*");

  /** Transient errors that have a 4xx status, or no status (for one key of a bulk delete). */
  private static final Set<String> SERVER_ERRORS =
      Set.of(
          "InternalError",
          "InternalServiceException",
          "KMS.KMSInternalException",
          "OperationAborted",
          "OperationTimeoutException",
          "RequestTimeout",
          "RequestTimeoutException",
          "ServiceUnavailable");

  private static final Set<String> OTHER_REGION =
      Set.of(
          "AuthorizationHeaderMalformed",
          "IllegalLocationConstraintException",
          "PermanentRedirect",
          "TemporaryRedirect");

  private AwsFailures() {}

  static <T> T call(String action, String resource, ErrorCode otherwise, Supplier<T> request) {
    try {
      return request.get();
    } catch (SdkException e) {
      throw translate(e, action, resource, otherwise);
    }
  }

  /** Runs the request, and returns empty if it fails with the given AWS error code. */
  static <T> Optional<T> unless(String absentCode, Supplier<T> request) {
    try {
      return Optional.of(request.get());
    } catch (DeiceException e) {
      if (serviceCode(e).equals(absentCode)) {
        return Optional.empty();
      }
      throw e;
    }
  }

  /** Returns the AWS error code behind the failure, or an empty string. */
  static String serviceCode(DeiceException failure) {
    return failure.getCause() instanceof AwsServiceException service ? code(service) : "";
  }

  static int httpStatus(DeiceException failure) {
    return failure.getCause() instanceof AwsServiceException service ? service.statusCode() : 0;
  }

  static DeiceException translate(
      SdkException e, String action, String resource, ErrorCode otherwise) {
    String message = String.valueOf(e.getMessage());
    if (!(e instanceof AwsServiceException service)) {
      return clientFailure(e, message, action);
    }
    String code = code(service);
    String quoted = "AWS said: " + (code.isEmpty() ? "" : code + ": ") + message;
    if (BAD_CREDENTIALS.contains(code)) {
      return new DeiceException(
          ErrorCode.NO_CREDENTIALS,
          "The AWS credentials are wrong or have expired. Sign in again. " + quoted,
          e);
    }
    if (service.isThrottlingException() || THROTTLING.matcher(code).matches()) {
      return new DeiceException(
          ErrorCode.THROTTLED, action + " was throttled. Run at a quieter time. " + quoted, e);
    }
    // S3 answers these two with 403, though no permission would help.
    if (code.equals("InvalidObjectState")) {
      return new DeiceException(
          otherwise,
          "A file under %s is archived. Restore it, and keep the table out of archive storage classes. %s"
              .formatted(resource, quoted),
          e);
    }
    if (code.equals("RequestTimeTooSkewed")) {
      return new DeiceException(
          ErrorCode.NO_CREDENTIALS, "This machine's clock is wrong. Set it. " + quoted, e);
    }
    if (code.startsWith("AccessDenied") || service.statusCode() == 403) {
      return denied(e, action, resource, quoted);
    }
    if (service.statusCode() >= 500 || SERVER_ERRORS.contains(code)) {
      return new DeiceException(
          ErrorCode.SERVICE_UNAVAILABLE,
          action + " met a server error. Run again later. " + quoted,
          e);
    }
    return new DeiceException(
        otherwise,
        "%s failed on %s. %s%s".formatted(action, resource, remedy(service, code), quoted),
        e);
  }

  static Optional<ErrorCode> transientCode(String code) {
    return THROTTLING.matcher(code).matches()
        ? Optional.of(ErrorCode.THROTTLED)
        : Optional.of(ErrorCode.SERVICE_UNAVAILABLE).filter(unused -> SERVER_ERRORS.contains(code));
  }

  private static String remedy(AwsServiceException service, String code) {
    if (OTHER_REGION.contains(code) || service.statusCode() == 301) {
      return "The bucket is in another Region. Name that with the property s3.region. ";
    }
    if (code.equals("NoSuchBucket")) {
      return "There is no such bucket. Check its name, and the endpoint if you set one. ";
    }
    if (code.equals("GlueEncryptionException")) {
      return "Glue could not use the catalog's KMS key. Enable it, and allow kms:Decrypt, kms:Encrypt and kms:GenerateDataKey on it (KmsKeyArns in the stack). ";
    }
    if (code.startsWith("KMS.")) {
      return "Enable the KMS key, or name one of the bucket's Region with the properties s3.sse.type and s3.sse.key. ";
    }
    if (code.equals("AccessControlListNotSupported")) {
      return "The bucket has ACLs switched off. Remove the property s3.acl. ";
    }
    return String.valueOf(service.getMessage()).contains("a form of Server Side Encryption")
        ? "The file is encrypted under a customer's key. Give that with the properties s3.sse.type=custom and s3.sse.key. "
        : "";
  }

  private static DeiceException denied(
      SdkException e, String action, String resource, String quoted) {
    if (quoted.contains("Lake Formation")) {
      return new DeiceException(
          ErrorCode.LAKE_FORMATION,
          "Lake Formation refused %s. Grant the role DESCRIBE and ALTER on the table. %s"
              .formatted(action, quoted),
          e);
    }
    // AWS may have denied another action, such as kms:Decrypt.
    Matcher named = NOT_AUTHORIZED.matcher(quoted);
    return named.find() && !named.group(1).equals(action)
        ? new DeniedException(named.group(1), named.group(2), quoted, e)
        : new DeniedException(action, resource, quoted, e);
  }

  private static DeiceException clientFailure(SdkException e, String message, String action) {
    if (message.contains("Unable to load region")) {
      return new DeiceException(
          ErrorCode.NO_CREDENTIALS,
          "No AWS Region is set. Set AWS_REGION, or choose a profile with AWS_PROFILE.",
          e);
    }
    if (message.contains("Unable to load credentials")) {
      return new DeiceException(
          ErrorCode.NO_CREDENTIALS,
          "No AWS credentials were found. Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.",
          e);
    }
    return new DeiceException(
        ErrorCode.SERVICE_UNAVAILABLE,
        "%s got no answer: %s. Check the network and the endpoint.".formatted(action, message),
        e);
  }

  private static String code(AwsServiceException service) {
    return service.awsErrorDetails() == null
        ? ""
        : Objects.requireNonNullElse(service.awsErrorDetails().errorCode(), "");
  }
}
