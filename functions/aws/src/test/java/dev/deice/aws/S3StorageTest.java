package dev.deice.aws;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.doReturn;
import static org.mockito.Mockito.mock;

import dev.deice.core.problem.DeiceException;
import dev.deice.core.problem.ErrorCode;
import dev.deice.core.storage.Storage;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import software.amazon.awssdk.awscore.exception.AwsErrorDetails;
import software.amazon.awssdk.services.s3.S3Client;
import software.amazon.awssdk.services.s3.model.DeleteObjectsRequest;
import software.amazon.awssdk.services.s3.model.DeleteObjectsResponse;
import software.amazon.awssdk.services.s3.model.ObjectIdentifier;
import software.amazon.awssdk.services.s3.model.S3Error;
import software.amazon.awssdk.services.s3.model.S3Exception;

/**
 * What MinIO cannot be made to do: errors for single keys inside an answer of 200, and rare
 * refusals.
 */
class S3StorageTest {
  @Test
  void aBulkDeleteRetriesPassingErrorsAndReportsTheRest() {
    S3Client s3 = mock(S3Client.class, CALLS_REAL_METHODS);
    List<List<String>> asked = new ArrayList<>();
    doAnswer(
            call -> {
              asked.add(
                  call.<DeleteObjectsRequest>getArgument(0).delete().objects().stream()
                      .map(ObjectIdentifier::key)
                      .toList());
              return DeleteObjectsResponse.builder()
                  .errors(
                      asked.size() > 1
                          ? List.of()
                          : List.of(
                              error("slow", "SlowDown"),
                              error("denied", "AccessDenied"),
                              error("gone", "NoSuchKey")))
                  .build();
            })
        .when(s3)
        .deleteObjects(any(DeleteObjectsRequest.class));

    List<Storage.DeleteFailure> refused =
        new S3Storage(() -> s3, Map.of())
            .delete(
                Stream.of("a#b?c", "slow", "denied", "gone", "line\rend")
                    .map(key -> "s3://b/" + key)
                    .toList());

    assertThat(asked).containsExactly(List.of("a#b?c", "slow", "denied", "gone"), List.of("slow"));
    assertThat(refused)
        .extracting(Storage.DeleteFailure::location)
        .containsExactlyInAnyOrder("s3://b/denied", "s3://b/line\rend");
  }

  @ParameterizedTest
  @CsvSource({
    "SlowDown, THROTTLED",
    "InternalError, SERVICE_UNAVAILABLE",
    "ObjectLocked, DELETE_FAILED"
  })
  void aKeyThatIsStillRefusedSaysWhetherALaterTryMaySucceed(String said, ErrorCode code) {
    S3Client s3 = mock(S3Client.class, CALLS_REAL_METHODS);
    doReturn(DeleteObjectsResponse.builder().errors(error("key", said)).build())
        .when(s3)
        .deleteObjects(any(DeleteObjectsRequest.class));
    var deletes = new S3Deletes(() -> s3, null, new S3Deletes.Throttle(Duration.ofMillis(300)));

    assertThat(deletes.delete(List.of("s3://b/key", "s3://b/other")))
        .containsExactly(new Storage.DeleteFailure("s3://b/key", said + ": No", code));
  }

  @ParameterizedTest
  @CsvSource({
    "AccessDenied, 403, PERMISSION_DENIED, s3:GetObject",
    "InvalidObjectState, 403, STORAGE_ERROR, is archived",
    "RequestTimeTooSkewed, 403, NO_CREDENTIALS, clock",
    "InvalidAccessKeyId, 403, NO_CREDENTIALS, Sign in",
    "RequestTimeout, 400, SERVICE_UNAVAILABLE, again later",
    "SlowDown, 503, THROTTLED, quieter",
    "KMS.ThrottlingException, 400, THROTTLED, quieter",
    "KMS.DisabledException, 400, STORAGE_ERROR, Enable the KMS key",
    "PermanentRedirect, 301, STORAGE_ERROR, s3.region",
    "NoSuchKey, 404, FILE_NOT_FOUND, does not exist"
  })
  void aRefusalIsNamedByItsCodeAndNotItsStatus(
      String said, int status, ErrorCode code, String words) {
    assertThatThrownBy(() -> refusing(said, status).read("s3://b/t/file", 0, 1))
        .hasMessageContaining(words)
        .isInstanceOfSatisfying(DeiceException.class, e -> assertThat(e.code()).isEqualTo(code));
  }

  @Test
  void aListingOfAMisspeltBucketSaysSo() {
    assertThatThrownBy(() -> refusing("NoSuchBucket", 404).list("s3://b/", null, null))
        .hasMessageContaining("no such bucket");
  }

  private static S3Storage refusing(String said, int status) {
    return new S3Storage(
        () ->
            mock(
                S3Client.class,
                call -> {
                  throw S3Exception.builder()
                      .statusCode(status)
                      .awsErrorDetails(AwsErrorDetails.builder().errorCode(said).build())
                      .build();
                }),
        Map.of());
  }

  private static S3Error error(String key, String code) {
    return S3Error.builder().key(key).code(code).message("No").build();
  }
}
