/* Renders a shaded triangle through OSMesa, and holds each pixel against the geometry. */

#include <GL/osmesa.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 64, TOLERANCE = 2 };

static unsigned char image[SIZE][SIZE][4];

/* Red at the origin, green along x and blue along y, on transparent black. */
static void draw(void)
{
   glClearColor(0, 0, 0, 0);
   glClear(GL_COLOR_BUFFER_BIT);
   glBegin(GL_TRIANGLES);
   glColor3f(1, 0, 0);
   glVertex2f(-1, -1);
   glColor3f(0, 1, 0);
   glVertex2f(1, -1);
   glColor3f(0, 0, 1);
   glVertex2f(-1, 1);
   glEnd();
   glFinish();
}

static int is_right(int x, int y)
{
   /* These centres lie on the long edge, where OpenGL allows either answer. */
   if (x + y == SIZE - 1)
      return 1;

   double green = (x + 0.5) / SIZE, blue = (y + 0.5) / SIZE;
   double inside[4] = {1 - green - blue, green, blue, 1};
   for (int channel = 0; channel < 4; channel++) {
      int wanted = x + y < SIZE ? (int)(inside[channel] * 255 + 0.5) : 0;
      if (abs(image[y][x][channel] - wanted) > TOLERANCE)
         return 0;
   }
   return 1;
}

int main(void)
{
   OSMesaContext context = OSMesaCreateContext(OSMESA_RGBA, NULL);
   if (!context || !OSMesaMakeCurrent(context, image, GL_UNSIGNED_BYTE, SIZE, SIZE)) {
      fputs("cannot make an OSMesa context\n", stderr);
      return EXIT_FAILURE;
   }
   draw();

   int wrong = 0;
   for (int y = 0; y < SIZE; y++)
      for (int x = 0; x < SIZE; x++)
         wrong += !is_right(x, y);
   printf("%s, %s: %d wrong pixels\n", glGetString(GL_RENDERER), glGetString(GL_VERSION), wrong);

   OSMesaDestroyContext(context);
   return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
}
