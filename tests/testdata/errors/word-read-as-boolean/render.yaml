provider: mco
namespace: no
