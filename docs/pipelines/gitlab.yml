# Save as .gitlab-ci.yml. The image needs tepui, the compilers and the libraries.
default:
  image: $BUILD_IMAGE

build:
  stage: build
  cache:
    key: tepui-$CI_COMMIT_REF_SLUG
    fallback_keys: [tepui-$CI_DEFAULT_BRANCH]
    paths: [results.tepui]
  script:
    - tepui cache import results.tepui || echo "starting cold"
    - tepui build --profile release
    - tepui cache export --profile release results.tepui
  artifacts:
    paths: [results.tepui]
    expire_in: 1 day

test:
  stage: test
  needs: [build]
  parallel: 4
  script:
    - tepui cache import results.tepui
    - tepui test --profile release --shard $CI_NODE_INDEX/$CI_NODE_TOTAL --junit junit.xml
  artifacts:
    when: always
    reports:
      junit: junit.xml
