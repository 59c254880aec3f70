// Reads a handwritten digit through the C API.
//
// usage: digits examples/digits/model
#include <stdio.h>
#include <tailrace/c_api.h>

// clang-format off
static float pixels[8 * 8] = {
    0, 0,  32, 207, 255, 223, 16, 0,
    0, 0, 175, 191, 112, 255, 48, 0,
    0, 0, 143,  48,  32, 255, 48, 0,
    0, 0,   0,   0, 143, 175,  0, 0,
    0, 0,  32, 175, 239, 207, 48, 0,
    0, 0,  64, 239, 255, 207, 48, 0,
    0, 0,   0, 223, 128,   0,  0, 0,
    0, 0,  80, 239,  64,   0,  0, 0,
};
// clang-format on

int main(int argc, char** argv) {
  if (argc != 2) {
    fprintf(stderr, "usage: %s MODEL\n", argv[0]);
    return 2;
  }
  const int64_t shape[] = {1, 8, 8, 1};
  TF_Tensor* image = TF_NewTensor(TF_FLOAT, shape, 4, pixels, sizeof pixels, NULL, NULL);
  TF_Tensor* digit = NULL;
  const char* input_key = "image";
  const char* output_key = "digit";

  TF_Status* status = TF_NewStatus();
  TR_Model* model = TR_LoadModel(argv[1], NULL, status);
  if (model) TR_ModelRun(model, NULL, &input_key, &image, 1, &output_key, &digit, 1, status);

  const int failed = TF_GetCode(status) != TF_OK;
  if (failed) {
    fprintf(stderr, "%s\n", TF_Message(status));
  } else {
    const float* scores = TF_TensorData(digit);
    int best = 0;
    for (int i = 1; i < TF_TensorElementCount(digit); ++i) {
      if (scores[i] > scores[best]) best = i;
    }
    printf("It is a %d.\n", best);
  }

  TF_DeleteTensor(digit);
  TF_DeleteTensor(image);
  TR_DeleteModel(model);
  TF_DeleteStatus(status);
  return failed;
}
